"""How phones find this machine: its addresses on the local network, and a link as a QR code in the terminal."""

import io
import socket
from ipaddress import IPv4Address

import click
import psutil
import segno

_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "bridge", "lxc", "lxd", "cni", "tun", "utun", "wg")
"""How the interfaces of containers, virtual machines and tunnels are named. No phone is on those."""


def lan_addresses() -> list[str]:
    """This machine's IPv4 addresses that others may reach, the likeliest of the Wi-Fi first."""
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name, IPv4Address(address.address))
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in running and address.family == socket.AF_INET
    ]
    found.sort(key=lambda pair: (pair[0].startswith(_VIRTUAL), not pair[1].is_private, not pair[0].startswith("wl")))
    return [str(address) for _, address in found if not (address.is_loopback or address.is_link_local)]


def qr_text(link: str) -> str:
    """The code in block characters, with colours of its own, so that it reads the same in a light terminal."""
    segno.make(link, micro=False).terminal(out := io.StringIO(), compact=True)
    return "\n".join(click.style(line, fg="bright_white", bg="black") for line in out.getvalue().splitlines())
