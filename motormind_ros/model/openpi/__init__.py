"""The client of a policy server that speaks openpi's websocket protocol."""
