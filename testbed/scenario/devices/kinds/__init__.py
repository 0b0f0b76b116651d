"""A module for each kind of device. Its model is the class of that name in emulators/renode/Devices."""
