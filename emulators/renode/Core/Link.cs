using System;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>The connection to the air. Messages wait until an answer is needed.</summary>
public sealed unsafe class Link(int socket)
{
    private const int Interrupted = 4;

    private byte[] input = new byte[1 << 16];
    private byte[] output = new byte[1 << 16];
    private int readAt, filled, written;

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
        if (written + sizeof(Header) + sizeof(T) + tail.Length > output.Length)
        {
            Array.Resize(ref output, 2 * (output.Length + size));
        }
        var space = output.AsSpan(written);
        MemoryMarshal.Write(space, new Header((uint)size, (ushort)T.Kind, (ushort)node, timeNs));
        MemoryMarshal.Write(space[sizeof(Header)..], message);
        tail.CopyTo(space[(sizeof(Header) + T.Size)..]);
        written += sizeof(Header) + size;
    }

    /// <summary>The body is valid until the next call. The process ends when the air has gone.</summary>
    public Header Receive(out ReadOnlySpan<byte> body)
    {
        Await(sizeof(Header));
        var header = MemoryMarshal.Read<Header>(input.AsSpan(readAt));
        Await(sizeof(Header) + (int)header.Size);
        body = input.AsSpan(readAt + sizeof(Header), (int)header.Size);
        readAt += sizeof(Header) + (int)header.Size;
        return header;
    }

    public static T Read<T>(ReadOnlySpan<byte> body, out ReadOnlySpan<byte> tail)
        where T : unmanaged, IMessage
    {
        tail = body[T.Size..];
        return MemoryMarshal.Read<T>(body);
    }

    private void Await(int count)
    {
        while (filled - readAt < count)
        {
            Flush();
            input.AsSpan(readAt..filled).CopyTo(input);
            (readAt, filled) = (0, filled - readAt);
            if (count > input.Length)
            {
                Array.Resize(ref input, count);
            }
            fixed (byte* start = input)
            {
                filled += Transferred(read(socket, start + filled, input.Length - filled));
            }
        }
    }

    private void Flush()
    {
        fixed (byte* start = output)
        {
            for (var sent = 0; sent < written;)
            {
                sent += Transferred(write(socket, start + sent, written - sent));
            }
        }
        written = 0;
    }

    private static int Transferred(nint result)
    {
        if (result == 0 || (result < 0 && Marshal.GetLastPInvokeError() != Interrupted))
        {
            Exit(0);
        }
        return (int)Math.Max(result, 0);
    }

    [DllImport("libc", SetLastError = true)]
    private static extern nint read(int descriptor, byte* bytes, nint count);

    [DllImport("libc", SetLastError = true)]
    private static extern nint write(int descriptor, byte* bytes, nint count);
}
