"""Calls recall's RPCs in few words."""

import uuid
import zlib

import numpy as np
from google.protobuf.message_factory import GetMessageClass

from trueloom.recall.service import DESCRIPTOR
from trueloom.runtime.calls import Call
from trueloom.search.embedder import EmbedderUnavailable, unit_length
from trueloom.search.lexical import terms


class WordEmbedder:
    """Hashes words into a vector. It keeps what it was sent, and can be made to fail."""

    outside = False

    def __init__(self, identity="words", dimensions=64):
        self.identity, self.dimensions = identity, dimensions
        self.seen = []
        self.fails_on = None

    async def embed(self, texts):
        vectors = np.full((len(texts), self.dimensions), 1e-3, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            if self.fails_on is not None and self.fails_on in text:
                raise EmbedderUnavailable("the embedder is down")
            self.seen.append(text)
            for term in terms(text):
                vector[zlib.crc32(term.encode()) % self.dimensions] += 1
        return unit_length(vectors)


class Memory:
    """`memory.CommitNote(note_id=..., actor="ann")`. The space is "team" by default."""

    def __init__(self, send, tenant=None):
        self._send, self.tenant = send, tenant

    @classmethod
    def of(cls, servicer, tenant=None):
        call = Call(tenant or uuid.uuid4().hex, authorization="")
        return cls(lambda name, request: getattr(servicer, name)(request, call), call.tenant)

    def __getattr__(self, name):
        message = DESCRIPTOR.methods_by_name[name].input_type

        async def rpc(actor="", private=False, **fields):
            if "context" in message.fields_by_name:
                fields.setdefault("context", {"actor_id": actor, "private": private})
            if "space_id" in message.fields_by_name:
                fields.setdefault("space_id", "team")
            return await self._send(name, GetMessageClass(message)(**fields))

        return rpc

    async def write(self, text, commit=True, note=(), **fields):
        created = await self.CreateNote(note={"text": text, **dict(note)}, commit=commit, **fields)
        return created.receipt.note

    async def fill(self, notes, **fields):
        notes = [{"text": note} if isinstance(note, str) else note for note in notes]
        created = await self.BatchCreateNotes(notes=notes, commit=True, **fields)
        return [receipt.note for receipt in created.receipts]

    async def find(self, query, **fields):
        return [hit.note.text for hit in (await self.SearchNotes(query=query, **fields)).hits]


async def every_table_as_text(database):
    async with database.read("test") as sql:
        tables = await sql.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'recall'")
        rows = [await sql.fetch(f"SELECT t::text FROM recall.{name} t") for (name,) in tables]
    return "\n".join(text for table in rows for (text,) in table)
