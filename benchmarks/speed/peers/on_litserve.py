import litserve
from scorer import BATCHING, PORT, Scorer


class Api(litserve.LitAPI):
    def setup(self, device):
        self.scorer = Scorer()

    def decode_request(self, request):
        return request["rows"]

    def batch(self, inputs):
        return inputs

    def predict(self, rows):
        return self.scorer.each(rows) if BATCHING else self.scorer(rows).tolist()


if __name__ == "__main__":
    api = Api(max_batch_size=32, batch_timeout=0.001) if BATCHING else Api()
    server = litserve.LitServer(api, accelerator="cpu")
    server.run(host="127.0.0.1", port=PORT, log_level="warning", generate_client_file=False)
