"""The station's side of concealed aggregation, with no I/O. See docs/formats/aggregation.md."""

from moteseal.aggregate.channels import Channel, Flag, Value, derive_channels
from moteseal.aggregate.clusters import Cluster, Member, form_clusters
from moteseal.aggregate.ledger import Ledger
from moteseal.aggregate.outcome import Cause, Fault, Outcome, Recovered, Refusal
from moteseal.aggregate.rotation import Rotation
from moteseal.aggregate.routing import cluster_of, is_for_station, order_address
from moteseal.aggregate.station import Station

__all__ = [
    "Cause",
    "Channel",
    "Cluster",
    "Fault",
    "Flag",
    "Ledger",
    "Member",
    "Outcome",
    "Recovered",
    "Refusal",
    "Rotation",
    "Station",
    "Value",
    "cluster_of",
    "derive_channels",
    "form_clusters",
    "is_for_station",
    "order_address",
]
