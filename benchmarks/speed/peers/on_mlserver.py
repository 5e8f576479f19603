import socket

import uvloop
from mlserver import MLModel, MLServer, ModelSettings, Settings
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse
from scorer import BATCHING, PORT, Scorer


class Model(MLModel):
    async def load(self):
        self.scorer = Scorer()
        return True

    async def predict(self, payload):
        answers = self.scorer(NumpyCodec.decode_input(payload.inputs[0]))
        return InferenceResponse(model_name=self.name, outputs=[NumpyCodec.encode_output("answers", answers)])


async def serve():
    with socket.create_server(("127.0.0.1", 0)) as free:
        grpc_port = free.getsockname()[1]
    settings = Settings(
        host="127.0.0.1", http_port=PORT, grpc_port=grpc_port, metrics_endpoint=None, parallel_workers=0, debug=False
    )
    batching = {"max_batch_size": 32, "max_batch_time": 0.002} if BATCHING else {}
    model = ModelSettings(name="model", implementation=Model, **batching)
    await MLServer(settings).start([model])


if __name__ == "__main__":
    uvloop.run(serve())
