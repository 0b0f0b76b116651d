using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>The random number generator, on the node's seeded stream.</summary>
public sealed class Rng : NordicPeripheral
{
    // tRNG,START, tRNG,RAW and tRNG,BC. Zephyr's entropy_nrf5.c gives the first and last; RAW is recalled.
    private const ulong StartNs = 128_000, RawByteNs = 30_000, CorrectedByteNs = 120_000;

    private const uint Start = 0x00, Stop = 0x04, Config = 0x504, Value = 0x508;
    private const int ValueReady = 0, ReadyStopShortcut = 0;

    private readonly Alarm alarm;

    public Rng(Slot slot) : base(slot)
    {
        Declare([Start, Stop], [ValueReady], [ReadyStopShortcut]);
        Keep(Config);
        Show(Value);
        alarm = Node.NewAlarm(OnByte);
    }

    private ulong ByteNs => (this[Config] & 1) != 0 ? CorrectedByteNs : RawByteNs;

    protected override void RunTask(uint offset)
    {
        if (offset == Stop)
        {
            alarm.Cancel();
        }
        else if (!alarm.IsSet)
        {
            alarm.Set(Node.NowNs + StartNs + ByteNs);
        }
        Use(Load.FastClock, alarm.IsSet);
    }

    private void OnByte()
    {
        this[Value] = (uint)Die.Random.Next(256);
        alarm.Set(Node.NowNs + ByteNs);
        Raise(ValueReady);
        Shortcut(ReadyStopShortcut, Stop);
    }
}
