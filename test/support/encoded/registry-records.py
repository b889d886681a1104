"""Writes registry-records.json with Confluent's own serializers, so that no fixture comes from Rowtrace's libraries.

pip install 'confluent-kafka[avro,protobuf,json,schemaregistry]' grpcio-tools && python registry-records.py
"""

import datetime as dt
import importlib
import json
import pathlib
import sys
import tempfile
import uuid
from decimal import Decimal

import grpc_tools.protoc
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

AT = dt.datetime(2026, 3, 1, 12, 0, 0, 123456, dt.timezone.utc)
FIRST_ID = 2**53 + 1
registry = SchemaRegistryClient.new_client({"url": "mock://"})
answers, records = {}, {}


def framed(schema_id, serializer, value):
    """The client's stand-in registry numbers schemas its own way, so each gets a fixed id here."""
    data = serializer(value, SerializationContext(f"t{schema_id}", MessageField.VALUE))
    assert data[0] == 0
    return (b"\0" + schema_id.to_bytes(4, "big") + data[5:]).hex()


def answer(path, text, kind=None, references=()):
    answers[path] = {"schema": text, **({"schemaType": kind} if kind else {})}
    if references:
        answers[path]["references"] = [{"name": name, "subject": subject, "version": 1} for name, subject in references]


def record(name, **fields):
    return {"type": "record", "name": name, "namespace": "shop", "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def avro(schema_id, schema, references=(), conf=None):
    text = json.dumps(schema)
    answer(f"/schemas/ids/{schema_id}", text, references=references)
    named = [SchemaReference(name, subject, 1) for name, subject in references]
    return AvroSerializer(registry, Schema(text, "AVRO", named), conf=conf)


def order(index):
    return {"id": FIRST_ID + index, "customer": f"ann{index}@example.com", "quantity": 70000 if index == 5 else 1}


customer = json.dumps(record("Customer", email="string"))
registry.register_schema("shop/customer", Schema(customer, "AVRO"))
answer("/subjects/shop%2Fcustomer/versions/1", customer)
order_schema = record("Order", id="long", ts=logical("long", "timestamp-millis"), customer="string", quantity="int")
orders = avro(1, order_schema)
records["avro orders"] = [framed(1, orders, {**order(i), "ts": AT}) for i in range(8)]
keys = avro(2, record("Key", id="long"))
records["avro keys"] = [framed(2, keys, {"id": FIRST_ID + i}) for i in range(8)]
every = record(
    "Every",
    least="long",
    most=["null", "long"],
    nothing=["null", "string"],
    either=["int", "string", "shop.Customer"],
    micros=["null", logical("long", "timestamp-micros")],
    local=logical("long", "local-timestamp-millis"),
    day=logical("int", "date"),
    price=logical("bytes", "decimal", precision=30, scale=4),
    fee={"type": "fixed", "name": "Fee", "size": 8, "logicalType": "decimal", "precision": 10, "scale": 2},
    ref=logical("string", "uuid"),
    cdc={"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"},
    state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]},
    raw="bytes",
    lines={"type": "array", "items": "long"},
    tags={"type": "map", "values": "boolean"},
    ratio="double",
    parent=["null", record("Node", next=["null", "shop.Node"])],
)
value = dict(
    least=-(2**63), most=2**63 - 1, nothing=None, either={"email": "zoë@example.com"}, micros=AT,
    local=1772366400123, day=dt.date(1969, 12, 31), price=Decimal("-12345678901234567890.0500"), fee=Decimal("0.07"),
    ref=uuid.UUID("123e4567-e89b-12d3-a456-426614174000"), cdc=1772366400123456, state="PAID", raw=b"\0\xff",
    lines=[1, 2**60], tags={"__proto__": True}, ratio=0.25, parent={"next": {"next": None}},
)  # fmt: skip
records["avro types"] = [framed(3, avro(3, every, [("shop.Customer", "shop/customer")]), value)]
records["avro string"] = [framed(4, avro(4, {"type": "string"}), "k-1")]

context = SerializationContext("headers", MessageField.VALUE, [])
in_header = AvroSerializer(registry, json.dumps(order_schema), conf={"schema.id.serializer": header_schema_id_serializer})
payload = in_header({**order(0), "ts": AT}, context)
header = dict(context.headers)["__value_schema_id"]
answer(f"/schemas/guids/{uuid.UUID(bytes=header[1:])}", json.dumps(order_schema))
records["avro header and value"] = [header.hex(), payload.hex()]

PROTOS = {
    "shop/customer.proto": """syntax = "proto3";
package shop;
import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { bool personal = 50001; }
message Customer { string email = 1 [(personal) = true]; }
""",
    "order.proto": """syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/protobuf/struct.proto";
import "shop/customer.proto";
message Order { uint64 id = 1; google.protobuf.Timestamp ts = 2; string customer = 3; int32 quantity = 4; }
enum State { NEW = 0; PAID = 1; }
message Outer {
  enum Unused { NONE = 0; }
  message First {}
  message Every {
    uint64 order_id = 1;
    sint64 least = 2;
    fixed64 most = 3;
    optional int32 maybe = 4;
    State state = 5;
    Customer buyer = 6;
    google.protobuf.Int64Value wrapped = 7;
    google.protobuf.Timestamp at = 8;
    repeated int64 lines = 9;
    map<int64, string> notes = 10;
    oneof pay { string card = 11; int32 points = 12; }
    bytes raw = 13;
    bool gift = 14;
    google.protobuf.Struct extra = 15;
  }
}
""",
}
with tempfile.TemporaryDirectory() as folder:
    for name, text in PROTOS.items():
        path = pathlib.Path(folder, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    known = pathlib.Path(grpc_tools.__file__).parent / "_proto"
    assert grpc_tools.protoc.main(["protoc", f"-I{folder}", f"-I{known}", f"--python_out={folder}", *PROTOS]) == 0
    sys.path.insert(0, folder)
    pb = importlib.import_module("order_pb2")
answer("/subjects/shop%2Fcustomer.proto/versions/1", PROTOS["shop/customer.proto"], "PROTOBUF")
answer("/schemas/ids/5", PROTOS["order.proto"], "PROTOBUF", [("shop/customer.proto", "shop/customer.proto")])


def proto(message):
    return framed(5, ProtobufSerializer(type(message), registry), message)


# The first has the id 0, which proto3 does not send.
records["protobuf orders"] = [proto(pb.Order(**{**order(i), "id": i and FIRST_ID + i}, ts=AT)) for i in range(8)]
full = pb.Outer.Every(
    order_id=2**64 - 1, least=-(2**63), most=2**63, maybe=0, state=pb.PAID, buyer={"email": "zoë@example.com"},
    wrapped={"value": 0}, at=AT, lines=[-1, 2**60], notes={-(2**60): "x"}, points=0, raw=b"\0\xff", gift=True,
    extra={"a": [1.5, None, "b"]},
)  # fmt: skip
records["protobuf types"] = [proto(full), proto(pb.Outer.Every())]

stamp = {"type": "integer", "title": "org.apache.kafka.connect.data.Timestamp", "connect.type": "int64"}
properties = {"id": {"type": "integer"}, "ts": {"oneOf": [{"type": "null"}, {"$ref": "#/definitions/stamp"}]}}
text = json.dumps({"title": "Order", "type": "object", "properties": properties, "definitions": {"stamp": stamp}})
answer("/schemas/ids/6", text, "JSON")
records["json-schema orders"] = [framed(6, JSONSerializer(text, registry), {**order(i), "ts": 1772366400123}) for i in range(8)]

out = pathlib.Path(__file__).with_suffix(".json")
out.write_text(json.dumps({"answers": answers, "records": records}, indent=2) + "\n")
