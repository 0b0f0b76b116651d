using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The flash's controller. It is always ready, since the core waits while the flash works.</summary>
public sealed class Nvmc : Peripheral
{
    private const uint Ready = 0x400, ReadyNext = 0x408, Config = 0x504, ErasePage = 0x508, ErasePcr0 = 0x510;
    private const uint CacheConfig = 0x540;
    private const uint WriteEnabled = 1, EraseEnabled = 2;

    private readonly Flash flash;

    public Nvmc(Slot slot) : base(slot)
    {
        flash = Die.Find<Flash>();
        flash.IsWritable = false;
        Show(Ready);
        Show(ReadyNext);
        Keep(Config);
        Keep(CacheConfig);
        this[Ready] = this[ReadyNext] = 1;
    }

    public override void Write(uint offset, uint value)
    {
        if (offset is not (ErasePage or ErasePcr0))
        {
            base.Write(offset, value);
            flash.IsWritable = this[Config] == WriteEnabled;
        }
        else if (this[Config] == EraseEnabled && value < Flash.Bytes)
        {
            flash.ErasePage(value);
        }
    }
}
