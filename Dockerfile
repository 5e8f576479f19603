FROM python:3.11-slim AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PATH=/opt/wayvane/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt ./
RUN python -m venv /opt/wayvane \
    && pip install --no-deps --index-url "$TORCH_INDEX" "$(grep '^torch==' constraints.txt)"
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY models models
COPY migrations migrations
RUN pip install --constraint constraints.txt '.[postgres]'

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home wayvane && install -d -o wayvane -m 700 /data
COPY --from=build /opt/wayvane /opt/wayvane
ENV PATH=/opt/wayvane/bin:$PATH WAYVANE_HOME=/data WAYVANE_HOST=0.0.0.0
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["wayvane"]
CMD ["serve"]
