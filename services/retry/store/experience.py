"""The router's state: folded tallies, and the lessons that wait to be folded into them."""

from collections import defaultdict
from collections.abc import Collection

from asyncpg import Record

from trueloom.retry.domain.experience import Experience, Lesson, ReplyTally, Subject, Topic
from trueloom.runtime.postgres.schema import Connection

_LESSON = "task, model, clean, failed_model, sentinel_followed"
_FOLDING_LOCK = int.from_bytes(b"rtr.fold")
# Past this many, a reader leaves the older waiting lessons to the next fold.
_MOST_UNFOLDED = 50


async def append(sql: Connection, tenant: str, lesson: Lesson) -> None:
    await sql.execute(
        f"INSERT INTO retry.lessons (tenant, {_LESSON}) VALUES ($1, $2, $3, $4, $5, $6)",
        *(tenant, lesson.task, lesson.model, lesson.clean),
        *(lesson.failed_model, lesson.sentinel_followed),
    )


async def load(sql: Connection, tenant: str, subjects: Collection[Subject]) -> Experience:
    """Up to date on `subjects`. A fold between the two reads can hide a lesson, never double it."""
    experience = await _folded(sql, tenant, subjects)
    waiting = await sql.fetch(
        f"SELECT {_LESSON} FROM retry.lessons WHERE tenant = $1 ORDER BY id DESC LIMIT $2",
        tenant,
        _MOST_UNFOLDED,
    )
    experience.learn(*map(_lesson, reversed(waiting)))
    return experience


async def fold(sql: Connection, limit: int) -> int:
    """Moves waiting lessons into the tallies, in one replica at a time, and counts them."""
    if not await sql.fetchval("SELECT pg_try_advisory_xact_lock($1)", _FOLDING_LOCK):
        return 0
    rows = await sql.fetch(
        f"""
        DELETE FROM retry.lessons
        WHERE ctid = ANY(ARRAY(SELECT ctid FROM retry.lessons ORDER BY tenant, id LIMIT $1))
        RETURNING tenant, id, {_LESSON}
        """,
        limit,
    )
    lessons = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["id"]):
        lessons[row["tenant"]].append(_lesson(row))
    for tenant, its_lessons in lessons.items():
        await _teach(sql, tenant, its_lessons)
    return len(rows)


async def _teach(sql: Connection, tenant: str, lessons: list[Lesson]) -> None:
    subjects = {subject for lesson in set(lessons) for subject, _, _ in lesson.counts()}
    experience = await _folded(sql, tenant, subjects)
    experience.learn(*lessons)
    await sql.executemany(
        """
        INSERT INTO retry.experience (tenant, topic, name, tallies) VALUES ($1, $2, $3, $4)
        ON CONFLICT (tenant, topic, name) DO UPDATE SET tallies = $4, update_time = now()
        """,
        [(tenant, *subject, tallies) for subject, tallies in experience.subjects.items()],
    )


async def _folded(sql: Connection, tenant: str, subjects: Collection[Subject]) -> Experience:
    rows = await sql.fetch(
        """
        SELECT topic, name, tallies FROM retry.experience
        JOIN unnest($2::text[], $3::text[]) AS wanted (topic, name) USING (topic, name)
        WHERE tenant = $1
        """,
        tenant,
        [subject.topic for subject in subjects],
        [subject.name for subject in subjects],
    )
    experience = Experience()
    for topic, name, tallies in rows:
        subject = Subject(Topic(topic), name)
        experience.subjects[subject] = {entry: ReplyTally(*pair) for entry, pair in tallies.items()}
    return experience


def _lesson(row: Record) -> Lesson:
    return Lesson(
        row["task"], row["model"], row["clean"], row["failed_model"], row["sentinel_followed"]
    )
