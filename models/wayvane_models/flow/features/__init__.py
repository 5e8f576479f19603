"""What XGBoost knows of a step to forecast. Nothing at or after a row's origin reaches that row."""
