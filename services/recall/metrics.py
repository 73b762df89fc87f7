"""What recall tells Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

from trueloom.recall.domain.search.hits import SearchResult, SearchSkip, Via

SEARCH_SECONDS = Histogram(
    "trueloom_recall_search_seconds",
    "How long a search took, embedding included.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
INDEX_BYTES = Gauge("trueloom_recall_index_bytes", "Estimated memory held by search indexes.")
EVICTIONS = Counter(
    "trueloom_recall_index_evictions_total", "Indexes dropped to stay within the memory budget."
)
INDEXED = Counter(
    "trueloom_recall_indexed_passages_total", "Passages of large spaces indexed in PostgreSQL."
)
_HITS = Counter("trueloom_recall_hits_total", "Notes returned, by how they got there.", ["via"])
_DEGRADED = Counter(
    "trueloom_recall_degraded_searches_total", "Searches by words alone, by cause.", ["reason"]
)
_HITS_BY_VIA = {via: _HITS.labels(via) for via in Via}
_DEGRADED_BY_REASON = {reason: _DEGRADED.labels(reason) for reason in SearchSkip}


def count_search(found: SearchResult) -> None:
    for hit in found.hits:
        _HITS_BY_VIA[hit.via].inc()
    if found.skipped:
        _DEGRADED_BY_REASON[found.skipped].inc()
