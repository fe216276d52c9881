"""Amazon S3's REST API and event notifications."""

from pathlib import Path

from ancha.twins.amazon_s3 import records, shapes
from ancha.twins.kit.tool import Tool

_CONTENT = (records.Object, records.Version)

TOOL = Tool(
    key="amazon-s3",
    title="Amazon S3",
    seed=shapes.S3Seed,
    records=(records.Bucket, *_CONTENT, records.Upload, records.Part, records.Settings),
    actions={"amazon-s3.put": shapes.Put, "amazon-s3.delete": shapes.Delete},
    hosts={
        "s3.amazonaws.com": "",
        "s3.{region}.amazonaws.com": "",
        "{bucket}.s3.amazonaws.com": "/{bucket}",
        "{bucket}.s3.{region}.amazonaws.com": "/{bucket}",
    },
    variables={
        "AWS_ENDPOINT_URL_S3": "the API's address",
        "AWS_ACCESS_KEY_ID": "the world's key",
        "AWS_SECRET_ACCESS_KEY": "its secret",
        "AWS_SESSION_TOKEN": "takes the place of yours; it need not be sent",
        **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), "the seed's region"),
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), "an empty file"),
        "AWS_EC2_METADATA_DISABLED": "`true`, so that this machine's role is not used",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "`false`, so that the address counts",
    },
    keeps_encoding=True,
    url_variable="AWS_ENDPOINT_URL_S3",
    key_variable="AWS_ACCESS_KEY_ID",
    twin_name="ancha.twins.amazon_s3.twin:S3Twin",
    routes_file=Path(__file__).with_name("routes.txt"),
    changes={
        **dict.fromkeys(("PutObject", "PostObject", "CopyObject", "DeleteObject", "RenameObject"), _CONTENT),
        **dict.fromkeys(
            ("RestoreObject", "UpdateObject", "PutBucketLifecycle", "PutBucketReplication"), _CONTENT
        ),
        **dict.fromkeys(("CreateMultipart", "UploadPart", "CompleteMultipart"), (*_CONTENT, records.Upload)),
        **dict.fromkeys(("CreateBucket", "PutBucket", "DeleteBucket"), (records.Bucket,)),
    },
    fidelity=(
        "Tested through boto3, with replies checked against botocore's model of S3; "
        "not compared with the live service."
    ),
)
