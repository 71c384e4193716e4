# SeaweedFS as the S3 store, under a user that is not root.
FROM alpine:3.22
COPY --from=chrislusf/seaweedfs:4.18 /usr/bin/weed /usr/bin/weed
RUN adduser -D -u 10001 seaweed && install -d -o seaweed /data
USER 10001
WORKDIR /data
