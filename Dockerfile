# The first stage has the C compiler that the kernels need, and the second has only the wheels' contents.
FROM python:3.13 AS build
WORKDIR /source
COPY pyproject.toml setup.py MANIFEST.in README.md ./
COPY migrations migrations
COPY ngstore ngstore
RUN pip wheel --wheel-dir wheels ".[postgres,serve]"

FROM python:3.13-slim
RUN --mount=from=build,source=/source/wheels,target=wheels pip install --no-index --no-cache-dir wheels/*.whl
RUN useradd --create-home --uid 1000 ngstore && install -d -o ngstore /data
USER 1000
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["ngstore"]
CMD ["serve", "--host", "0.0.0.0", "--access-log"]
