"""What a capture shows by itself of packets and their ways, whatever firmware sent them."""
