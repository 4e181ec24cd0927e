# The router's image:  docker build -f docker/Dockerfile -t callwheel .
# The lab's Asterisk and phones are the target `lab`. BASE is a Debian image whose Python is 3.11 or later.
ARG BASE=debian:trixie-slim

FROM $BASE AS python
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates python3 \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt \
 && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/callwheel callwheel \
 && install -d -o callwheel -g callwheel -m 750 /var/lib/callwheel /run/callwheel
ENV PATH=/opt/callwheel/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    CALLWHEEL_CONFIG=/var/lib/callwheel/callwheel.yaml \
    PYTHONUNBUFFERED=1
WORKDIR /var/lib/callwheel

FROM python AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip python3-venv
COPY . /src
RUN python3 -m venv --without-pip /opt/callwheel \
 && pip --python /opt/callwheel/bin/python install --no-cache-dir -c /src/constraints.txt '/src[postgres]'

FROM build AS unpack
RUN apt-get install -y --no-install-recommends mmdebstrap gpg
RUN XDG_CACHE_HOME=/opt/cache python -c 'from callwheel.lab.install import unpack; unpack("22")'

FROM python AS lab
ENV XDG_CACHE_HOME=/opt/cache
COPY --from=unpack /opt /opt
ENTRYPOINT ["python", "-m", "callwheel.lab.services"]

FROM lab AS postgres
RUN apt-get update \
 && apt-get install -y --no-install-recommends postgresql \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt

FROM python AS router
COPY --from=build /opt/callwheel /opt/callwheel
USER 10001:10001
VOLUME /var/lib/callwheel
EXPOSE 4573 8573
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["callwheel", "status", "--json"]
ENTRYPOINT ["callwheel"]
CMD ["serve"]
