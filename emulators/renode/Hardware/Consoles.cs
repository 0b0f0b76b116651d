using System;
using System.Collections.Generic;
using System.Linq;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>The ports on which a node may have its console, and which of them gets what is typed.</summary>
public sealed class Consoles
{
    private readonly Node node;
    private IConsole[] uarts = [];
    private Rtt? rtt;
    private ConsolePort chosen;
    private IConsole? prompted;
    private bool awaitsUsb;

    public Consoles(Node node)
    {
        this.node = node;
        node.Stopped += Flush;
        node.Slices.Failed += Flush;
    }

    /// <summary>For a user's image. The built-in firmware has its console on UART0.</summary>
    public void Watch(ConsolePort port, Rtt probe) => (chosen, rtt) = (port, probe);

    public void OnReset(IEnumerable<IConsole> built) => (uarts, prompted) = ([.. built], null);

    /// <summary>The firmware looks for a USB cable, which no node has.</summary>
    public void OnUsbAwaited()
    {
        if (!awaitsUsb)
        {
            awaitsUsb = true;
            node.Reporter.Send(new UsbAwaited());
        }
    }

    public void Type(byte[] bytes)
    {
        var console = rtt == null ? uarts[0] : FindListener(rtt);
        if (console == null)
        {
            node.Reporter.Send(new UnheardInput(), bytes);
            // The bytes are on the wire all the same, and may wake the chip.
            console = chosen == ConsolePort.Any ? uarts[0] : uarts.ElementAtOrDefault((int)chosen);
        }
        console?.Type(bytes);
    }

    // A shell shows a prompt. Without one, a UART goes before RTT, whose down-buffer is there even if unused.
    private IConsole? FindListener(Rtt probe)
    {
        var serial = uarts.Where((uart, number) => uart.Listens && MayUse((ConsolePort)number));
        IConsole[] listeners =
        [
            .. serial.OrderByDescending(uart => uart.Output.HasSpoken),
            .. MayUse(ConsolePort.Rtt) ? probe.FindInputs() : [],
        ];
        prompted = Array.Find(listeners, listener => listener == prompted) ??
                   Array.Find(listeners, listener => listener.Output.ShowsPrompt);
        return prompted ?? listeners.FirstOrDefault();
    }

    private bool MayUse(ConsolePort port) => chosen == ConsolePort.Any || chosen == port;

    private void Flush() => Array.ForEach(uarts, uart => uart.Flush());
}
