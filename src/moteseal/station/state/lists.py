"""Every list that is both a route and a command, by the name that they share."""

from moteseal.station import queries
from moteseal.station.commands import list_commands, list_outcomes
from moteseal.station.state.alerts import list_alerts
from moteseal.station.state.gateways import list_gateways
from moteseal.station.state.nodes import list_nodes
from moteseal.station.state.overview import list_overview
from moteseal.station.state.series import list_hours, list_series

LISTS = {
    "overview": list_overview,
    "nodes": list_nodes,
    "gateways": list_gateways,
    "alerts": list_alerts,
    "commands": list_commands,
    "outcomes": list_outcomes,
    "series": list_series,
    "hours": list_hours,
    "readings": queries.list_readings,
    "reports": queries.list_reports,
    "faults": queries.list_faults,
    "absences": queries.list_absences,
    "gaps": queries.list_gaps,
    "failures": queries.list_failures,
    "held": queries.list_held,
}
