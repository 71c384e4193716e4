"""From the phones' views of a take to one motion in the room's frame."""
