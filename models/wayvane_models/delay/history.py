"""Stored flights and weather, arranged to be asked what was known at any moment."""

import numpy as np

from wayvane_models.delay.aircraft import Rotations
from wayvane_models.delay.feed import Feed
from wayvane_models.delay.flights import CLOCKS, DELAYS, Flights, columns_of_frame
from wayvane_models.delay.pace import Pace
from wayvane_models.delay.record import Record
from wayvane_models.delay.timeline import Timeline, hashed, paired
from wayvane_models.delay.traffic import Traffic
from wayvane_models.delay.units import Columns, Ints
from wayvane_models.delay.weather import Weather
from wayvane_models.frames import Frame, as_polars


class History:
    def __init__(self, flights: Frame, weather: Frame | None = None) -> None:
        flights, weather = as_polars(flights), None if weather is None else as_polars(weather)
        unordered = Flights.of(columns_of_frame(flights))
        # Ties are broken by the flight itself, so that the order of rows changes nothing.
        self.flights = unordered[np.argsort(unordered.due << 32 | unordered.service >> 32 & 0xFFFFFFFF)]
        airports = {*flights["origin"].unique(), *flights["destination"].unique()}
        self.airport_names = {hashed(name): name for name in airports}
        self.timetable = Timeline(paired(self.flights.carrier, self.flights.flight_number), self.flights.flight_date)
        self.feed = Feed(self.flights)
        self.traffic = Traffic(self.flights)
        self.rotations = Rotations(self.flights)
        self.record = Record(self.flights, self.rotations.turns)
        self.pace = Pace(self.flights, self.record)
        self.weather = Weather(weather)

    def legs(self, asked: Columns) -> Ints:
        """The rows that fit each flight's date, carrier, number and whichever airports it names, padded with -1."""
        day = asked["flight_date"]
        rows, found = self.timetable.spread(paired(asked["carrier"], asked["flight_number"]), day - 1, day)
        for name in ("carrier", "flight_number", "origin", "destination"):
            found &= (asked[name] == 0) | (asked[name] == getattr(self.flights, name)[rows])
        return np.where(found, rows, -1)

    def complete(self, asked: Columns) -> tuple[Columns, Ints]:
        """Fill the gaps of each flight that fits exactly one stored leg. Also tells how many legs fit."""
        legs = self.legs(asked)
        matches = (legs >= 0).sum(axis=0)
        single = matches == 1
        if not single.any():
            return asked, matches
        stored, filled = self.flights[legs.max(axis=0)], {}
        for name, given in asked.items():
            missing = np.isnan(given) if name in CLOCKS + DELAYS else given == 0
            filled[name] = np.where(single & missing, getattr(stored, name), given).astype(given.dtype, copy=False)
        return filled, matches
