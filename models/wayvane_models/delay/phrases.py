"""The reasons for a forecast, for a traveller to read, by their codes."""

from wayvane_models.wording import Phrase

PHRASES = {
    "origin_worse": Phrase("Flights from the origin are running worse than usual.", "出发机场的航班运行比平时差。"),
    "origin_better": Phrase("Flights from the origin are running well.", "出发机场的航班运行顺畅。"),
    "destination_worse": Phrase("Traffic at the destination is running worse than usual.", "到达机场的运行比平时差。"),
    "destination_better": Phrase("The destination is running well.", "到达机场运行顺畅。"),
    "carrier_worse": Phrase("The airline is running worse than usual.", "该航空公司的运行比平时差。"),
    "carrier_better": Phrase("The airline is running well.", "该航空公司运行顺畅。"),
    "network_worse": Phrase("Delays are widespread.", "各地普遍出现延误。"),
    "network_better": Phrase("Delays are few elsewhere.", "其他地方延误很少。"),
    "origin_weather_worse": Phrase("The weather at the origin is unfavourable.", "出发机场天气不佳。"),
    "origin_weather_better": Phrase("The weather at the origin is favourable.", "出发机场天气良好。"),
    "destination_weather_worse": Phrase("The weather at the destination is unfavourable.", "到达机场天气不佳。"),
    "destination_weather_better": Phrase("The weather at the destination is favourable.", "到达机场天气良好。"),
    "forecast_worse": Phrase("The weather forecast makes a delay more likely.", "天气预报显示延误的可能性增加。"),
    "forecast_better": Phrase("The weather forecast makes a delay less likely.", "天气预报显示延误的可能性降低。"),
    "record_worse": Phrase("Flights like it have often been late recently.", "同类航班近期经常延误。"),
    "record_better": Phrase("Flights like it have been punctual recently.", "同类航班近期比较准点。"),
    "habit_worse": Phrase(
        "This airline, route and flight are late more than most.", "该航司、航线和航班的延误多于一般水平。"
    ),
    "habit_better": Phrase("This airline, route and flight do well.", "该航司、航线和航班一向比较准点。"),
    "pace_worse": Phrase("Flights on the way are taking longer than usual.", "途中航班的用时比平时长。"),
    "pace_better": Phrase("Flights on the way are making good time.", "途中航班的用时比平时短。"),
    "padding_worse": Phrase("The schedule leaves little spare time on the way.", "时刻表留出的余量很少。"),
    "padding_better": Phrase("The schedule leaves spare time on the way.", "时刻表留有余量。"),
    "timetable_worse": Phrase(
        "Flights at this time, and of this length, tend to be late.", "这一时段、这一航程的航班容易延误。"
    ),
    "timetable_better": Phrase(
        "Flights at this time, and of this length, tend to be punctual.", "这一时段、这一航程的航班通常比较准点。"
    ),
    "season_worse": Phrase("This time of year has had more delays than others.", "每年这个时候的延误较多。"),
    "season_better": Phrase("This time of year has had fewer delays than others.", "每年这个时候的延误较少。"),
    "holiday_worse": Phrase("This day of the holidays has had more delays than usual.", "节假日前后的这一天延误较多。"),
    "holiday_better": Phrase(
        "This day of the holidays has had fewer delays than usual.", "节假日前后的这一天延误较少。"
    ),
    "aircraft_worse": Phrase("The aircraft has little time to spare.", "飞机的过站时间很紧。"),
    "aircraft_better": Phrase("The aircraft should be ready in time.", "飞机应能按时就绪。"),
    "aircraft_unknown": Phrase("The aircraft is not known yet.", "执飞的飞机尚未确定。"),
    "aircraft_late": Phrase(
        "After its earlier flights, the aircraft looks set to be ready {minutes} minutes late.",
        "受前序航班影响，飞机预计晚{minutes}分钟就绪。",
    ),
    "announced": Phrase("It has been announced {minutes} minutes late.", "已通知延误{minutes}分钟。"),
    "overdue": Phrase(
        "It was due to leave {minutes} minutes ago, and has not.", "已超过计划起飞时间{minutes}分钟，仍未起飞。"
    ),
    "left_late": Phrase("It left {minutes} minutes late.", "已起飞，晚点{minutes}分钟。"),
    "left_early": Phrase("It left {minutes} minutes early.", "已起飞，提前{minutes}分钟。"),
    "left_on_time": Phrase("It left on time.", "已准点起飞。"),
}
