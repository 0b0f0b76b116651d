"""Confirmable CoAP, with CoCoA's retransmission timer."""

from dataclasses import replace

from testbed.transports import coap

TRANSPORT = replace(coap.TRANSPORT, name="cocoa", number=3)
