"""This process's Prometheus metrics. Labels hold route templates and kinds, never ids."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

REQUESTS = Counter(
    "sonopinion_http_requests", "HTTP requests answered.", ["method", "route", "status"]
)
REQUEST_SECONDS = Histogram(
    "sonopinion_http_request_seconds",
    "Time from a request's arrival to the end of its answer.",
    ["method", "route"],
    buckets=_SECONDS,
)
REQUESTS_OPEN = Gauge("sonopinion_http_requests_open", "HTTP requests being answered now.")
