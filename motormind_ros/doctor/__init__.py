"""The checks of `motormind doctor`. They listen and measure; none calls the driver."""
