# From the repository's root: docker build -f deploy/Dockerfile -t udom .
FROM python:3.14-slim-bookworm

# pandoc is the gate's second engine for LaTeX.
RUN apt-get update \
    && apt-get install -y --no-install-recommends pandoc \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /usr/src/udom/
COPY src /usr/src/udom/src
RUN pip install --no-cache-dir /usr/src/udom \
    && useradd --uid 10001 --create-home --home-dir /var/lib/udom udom

USER 10001
WORKDIR /var/lib/udom
ENV UDOM_HOME=/var/lib/udom
EXPOSE 8000
ENTRYPOINT ["udom"]
CMD ["serve", "--host", "0.0.0.0"]
