def test_a_server_without_data_or_models_is_healthy_and_ready(wayvane):
    with wayvane.serving() as client:
        assert client.get("/health").json()["status"] == "ok"
        assert client.get("/ready").status_code == 200
