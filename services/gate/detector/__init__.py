"""A small linear model of how likely a reply is to be at fault, which a team can train."""
