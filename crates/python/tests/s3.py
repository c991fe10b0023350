"""An S3 server on loopback, which lists its requests and can refuse some."""

import contextlib
import logging
import threading

import boto3
import pytest
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

DENIED = b"<Error><Code>AccessDenied</Code><Message>refused by the test</Message></Error>"


class Server:
    def __init__(self, port):
        self.endpoint = f"http://127.0.0.1:{port}"
        self.requests, self.sent = [], 0
        self.refuses = lambda method, query: False
        self.client = boto3.client("s3", endpoint_url=self.endpoint)
        self.options = {"endpoint_url": self.endpoint, "default_block_size": 5 << 20}

    def get(self, name):
        with contextlib.closing(self.client.get_object(Bucket="bucket", Key=name)["Body"]) as body:
            return body.read()

    def put(self, name, data):
        self.client.put_object(Bucket="bucket", Key=name, Body=data)

    def names(self):
        return [it["Key"] for it in self.client.list_objects(Bucket="bucket").get("Contents", [])]

    def uploads(self):
        return self.client.list_multipart_uploads(Bucket="bucket").get("Uploads", [])

    def take_count(self):
        """Return the number of requests since the last call."""
        count, self.requests, self.sent = len(self.requests), [], 0
        return count

    def empty(self):
        self.refuses = lambda method, query: False
        for it in self.uploads():
            upload = {"Key": it["Key"], "UploadId": it["UploadId"]}
            self.client.abort_multipart_upload(Bucket="bucket", **upload)
        for name in self.names():
            self.client.delete_object(Bucket="bucket", Key=name)
        self.take_count()


@contextlib.contextmanager
def running():
    """Start a server with an empty bucket named `bucket`, and point the environment at it."""
    moto = DomainDispatcherApplication(create_backend_app)

    def app(environ, start):
        request = (environ["REQUEST_METHOD"], environ["QUERY_STRING"])
        server.requests.append(request)
        if server.refuses(*request):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start("403 Forbidden", [("Content-Length", str(len(DENIED)))])
            return [DENIED]
        body = b"".join(moto(environ, start))
        server.sent += len(body)
        return [body]

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    http = make_server("127.0.0.1", 0, app, threaded=True)
    thread = threading.Thread(target=http.serve_forever, args=(0.05,))
    thread.start()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            patch.setenv("AWS_ACCESS_KEY_ID", "dummy")
            patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
            patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
            patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{http.port}")
            patch.setenv("NO_PROXY", "127.0.0.1")
            patch.setenv("no_proxy", "127.0.0.1")
            server = Server(http.port)
            with contextlib.closing(server.client):
                server.client.create_bucket(Bucket="bucket")
                yield server
    finally:
        http.shutdown()
        thread.join()
        http.server_close()
