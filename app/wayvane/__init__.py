"""The Wayvane service: whatever touches files, the database, the terminal or HTTP."""
