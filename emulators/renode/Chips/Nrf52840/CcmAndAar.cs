using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The CCM and the address resolver. They share their registers, and `ENABLE` chooses one.</summary>
public sealed class CcmAndAar : NordicPeripheral
{
    private const uint Start = 0x00, Crypt = 0x04, Stop = 0x08, OverrideRate = 0x0C;
    private const uint Status = 0x400, Enable = 0x500, Ccm = 2, Aar = 3;
    private const uint Mode = 0x504, SettingsPointer = 0x508, InPointer = 0x50C, OutPointer = 0x510;
    private const uint KeyCount = 0x504, KeysPointer = 0x508, AddressPointer = 0x510;
    private const uint ScratchPointer = 0x514, MostBytes = 0x518, OtherRate = 0x51C;
    private const uint Decrypts = 1, HasLongLength = 1 << 24;
    private const int Ended = 0, Crypted = 1, Resolved = 1, NotResolved = 2, CryptShortcut = 0;
    private const int HeaderBytes = 3; // S0, the length and S1

    // tKSGEN as recalled from the nRF52 specifications, and tAAR as BabbleSim's models give the nRF52833's.
    private const ulong KeyStreamNs = 50_000, PerKeyNs = 6_000;

    private readonly Ecb ecb;
    private readonly Alarm done;
    private Action onDone = () => { };
    private LinkCipher? cipher;

    public CcmAndAar(Slot slot) : base(slot)
    {
        Declare([Start, Crypt, Stop, OverrideRate], [Ended, Crypted, NotResolved], [CryptShortcut]);
        Show(Status);
        Keep(Enable, OutPointer);
        Disregard(ScratchPointer, OtherRate);
        (this[Mode], this[MostBytes]) = (1, 251);
        ecb = Die.Find<Ecb>();
        done = Node.NewAlarm(End);
    }

    protected override void RunTask(uint offset)
    {
        switch (offset, this[Enable])
        {
            case (Stop, _):
                done.Cancel();
                UseDma(false);
                break;
            case (Start, Aar):
                Resolve();
                break;
            case (Start, Ccm):
                cipher = new LinkCipher(Dma(this[SettingsPointer], LinkCipher.SettingsBytes));
                Work(KeyStreamNs, EndKeyStream);
                break;
            case (Crypt, Ccm) when cipher != null:
                CryptPacket(cipher);
                break;
            case (Crypt or OverrideRate, Ccm): // without a key stream; in step with the radio
                NoticeUnmodelled(offset);
                break;
        }
    }

    private void EndKeyStream()
    {
        Raise(Ended);
        Shortcut(CryptShortcut, Crypt);
    }

    private void CryptPacket(LinkCipher keyStream)
    {
        var header = Dma(this[InPointer], HeaderBytes).ToArray();
        var length = header[1] & (IsSet(Mode, HasLongLength) ? 0xFFu : 0x1Fu);
        var input = Dma(this[InPointer] + HeaderBytes, length);
        var (output, isAuthentic) = length switch
        {
            0 => ([], true), // an empty packet passes as it is
            _ when !IsSet(Mode, Decrypts) => (keyStream.Encrypt(header[0], input), IsSet(Status, 1)),
            > LinkCipher.MicBytes => keyStream.Decrypt(header[0], input),
            _ => ([], false),
        };
        header[1] = (byte)output.Length;
        byte[] packet = [.. header, .. output];
        var address = this[OutPointer];
        // Assumed: as fast as the ECB, for the two blocks before the payload and for each of its own.
        Work((2 + (length + AesBlock.Bytes - 1) / AesBlock.Bytes) * AesBlock.Ns, () =>
        {
            packet.CopyTo(Dma(address, (uint)packet.Length));
            this[Status] = Bit(isAuthentic, 1);
            Raise(Crypted);
        });
    }

    // A resolvable address of Bluetooth is a hash of 24 bits, then what was hashed.
    private void Resolve()
    {
        var address = Dma(this[AddressPointer] + HeaderBytes, 6).ToArray();
        byte[] hashed = [.. new byte[AesBlock.Bytes - 3], address[5], address[4], address[3]];
        var (tried, isResolved) = (0u, false);
        while (!isResolved && tried < (this[KeyCount] & 0x1F))
        {
            var key = Dma(this[KeysPointer] + tried++ * AesBlock.Bytes, AesBlock.Bytes);
            var hash = new AesBlock(key).Apply(hashed);
            isResolved = (hash[^1], hash[^2], hash[^3]) == (address[0], address[1], address[2]);
        }
        Work(tried * PerKeyNs, () =>
        {
            this[Status] = isResolved ? tried - 1 : this[Status];
            Raise(isResolved ? Resolved : NotResolved);
            Raise(Ended);
        });
    }

    private void Work(ulong durationNs, Action then)
    {
        ecb.Abort();
        onDone = then;
        done.Set(Node.NowNs + durationNs);
        UseDma(true);
    }

    private void End()
    {
        UseDma(false);
        onDone();
    }
}
