using System;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Sends what one node has to tell, with its number and its time.</summary>
public sealed class Reporter(Link link, int number, NodeTime time, RenodeCore core)
{
    public bool HasFailed { get; private set; }

    public void Send<T>(in T message, ReadOnlySpan<byte> tail = default)
        where T : unmanaged, IMessage => link.Send(number, time.NowNs, message, tail);

    /// <summary>The air must act on what was sent before anything starts that much later.</summary>
    public void YieldAfter(ulong delayNs) => link.StopBefore(time.NowNs + delayNs);

    /// <summary>What the server or a waiting script may act on at once.</summary>
    public void SendNews<T>(in T message, ReadOnlySpan<byte> tail = default)
        where T : unmanaged, IMessage
    {
        Send(message, tail);
        YieldAfter(1);
    }

    public void Print(ReadOnlySpan<byte> bytes) => SendNews(new ConsoleOutput(), bytes);

    /// <summary>Ends the node.</summary>
    public void Fail(FaultCause cause, uint detail) => Fail(new Fault(cause, detail, core.Pc, core.Lr));

    public void Fail(Fault fault, ReadOnlySpan<byte> story = default)
    {
        if (!HasFailed)
        {
            HasFailed = true;
            Send(fault, story);
            YieldAfter(0);
            time.EndSlice();
        }
    }
}
