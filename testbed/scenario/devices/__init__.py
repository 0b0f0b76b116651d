"""What can be on a chip's pins and buses: the keys of each kind of device."""
