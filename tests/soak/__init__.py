"""Random work from two tenants on two replicas of each service, under kills, then checked."""
