"""One module per area, each with a list named WORKLOADS.

The runner imports these modules with the standard library alone, so each side imports its own library inside
its function. That also keeps one side's imports out of the other's memory.
"""

from workloads import clustering, concepts, discovery, grounding, large_runs, loading, matching, sets

WORKLOADS = {
    workload.name: workload
    for area in (loading, concepts, large_runs, sets, matching, grounding, discovery, clustering)
    for workload in area.WORKLOADS
}
