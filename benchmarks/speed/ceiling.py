"""The ceiling: FastAPI endpoints that take Wayvane's request bodies and do nothing."""

import sys

import uvicorn
from fastapi import FastAPI

from wayvane.tasks import all_tasks

app = FastAPI()
for endpoint in (each for task in all_tasks() for each in task.endpoints):

    async def nothing(body: endpoint.question) -> dict[str, str]:
        return {}

    app.post(endpoint.path)(nothing)

if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning")
