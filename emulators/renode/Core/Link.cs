using System;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>The host's side of emulators/common/host.h. Messages wait until the end of the turn.</summary>
public sealed unsafe class Link(Link.Setup setup)
{
    private byte* output;
    private int written, capacity;

    /// <summary>The air must act before anything that starts at this time or later.</summary>
    public ulong BoundNs { get; set; }

    public void StopBefore(ulong timeNs) => BoundNs = Math.Min(BoundNs, timeNs);

    /// <summary>Ends the process. Renode's own shutdown takes long and has nothing to save.</summary>
    [DllImport("libc", EntryPoint = "_exit")]
    internal static extern void Exit(int status);

    public void Send<T>(int node, ulong timeNs, in T message, ReadOnlySpan<byte> tail = default)
        where T : unmanaged, IMessage
    {
        var size = T.Size + tail.Length;
        if (written + sizeof(Header) + sizeof(T) + tail.Length > capacity)
        {
            Grow(2 * (capacity + sizeof(Header) + size));
        }
        var space = output + written;
        *(Header*)space = new Header((uint)size, (ushort)T.Kind, (ushort)node, timeNs);
        *(T*)(space + sizeof(Header)) = message;
        if (!tail.IsEmpty)
        {
            tail.CopyTo(new Span<byte>(space + sizeof(Header) + T.Size, tail.Length));
        }
        written += sizeof(Header) + size;
    }

    /// <summary>They last until the next one is sent.</summary>
    public Messages TakeSent()
    {
        var sent = new Messages(output, written);
        written = 0;
        return sent;
    }

    /// <summary>Leaves word of whose turn it is, in case the process dies.</summary>
    public void Begin(int node, ulong timeNs)
    {
        setup.Event->TimeNs = timeNs;
        setup.Event->Node = (ushort)node;
    }

    /// <summary>Returns after the air has given the host a turn with `Resume`.</summary>
    public void Pause()
    {
        var sent = TakeSent();
        setup.Pause(setup.Air, &sent);
    }

    public static Header TakeFirst(ref ReadOnlySpan<byte> messages, out ReadOnlySpan<byte> body)
    {
        var header = MemoryMarshal.Read<Header>(messages);
        body = messages.Slice(sizeof(Header), (int)header.Size);
        messages = messages[(sizeof(Header) + body.Length)..];
        return header;
    }

    public static T Read<T>(ReadOnlySpan<byte> body, out ReadOnlySpan<byte> tail)
        where T : unmanaged, IMessage
    {
        tail = body[T.Size..];
        return MemoryMarshal.Read<T>(body);
    }

    private void Grow(int sizeBytes)
    {
        output = (byte*)NativeMemory.Realloc(output, (nuint)sizeBytes);
        capacity = sizeBytes;
    }

    public readonly struct Messages(byte* bytes, nint count)
    {
        public ReadOnlySpan<byte> Bytes => new(bytes, (int)count);
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Setup
    {
        internal ulong Version;
        internal BegunEvent* Event;
        internal delegate* unmanaged<nint, Messages*, void> Pause;
        internal nint Air;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct BegunEvent
    {
        public ulong TimeNs;
        public ushort Node;
    }
}
