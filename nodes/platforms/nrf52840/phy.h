/* What the chip needs of its PHY besides platforms/phy.h. */
#pragma once

#include "platforms/phy.h"

bool phy_is_on(void);
void phy_on_clock_stable(void);

void RADIO_IRQHandler(void);
void TIMER0_IRQHandler(void);
