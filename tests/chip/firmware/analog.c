/* The SAADC and the PWM. Each starts at 1000 us. */
#include "bench.h"

#define PWM_PIN 13
#define STARTS_HIGH 0x8000
#define ACQUIRE_10_US (SAADC_CH_CONFIG_TACQ_10us << SAADC_CH_CONFIG_TACQ_Pos)
#define GAIN(name) (SAADC_CH_CONFIG_GAIN_##name << SAADC_CH_CONFIG_GAIN_Pos)

static int16_t results[8];
static uint16_t values[8];

static void count(volatile uint32_t *event) {
    NRF_TIMER1->MODE = TIMER_MODE_MODE_Counter;
    NRF_TIMER1->TASKS_START = 1;
    connect(FREE_PPI_CHANNEL, event, &NRF_TIMER1->TASKS_COUNT);
}

static void report_count(void) {
    NRF_TIMER1->TASKS_CAPTURE[0] = 1;
    report("count", NRF_TIMER1->CC[0]);
}

static void set_channel(unsigned channel, uint32_t positive, uint32_t negative, uint32_t config) {
    NRF_SAADC->CH[channel].PSELP = positive;
    NRF_SAADC->CH[channel].PSELN = negative;
    NRF_SAADC->CH[channel].CONFIG = config | ACQUIRE_10_US;
}

static void sample(unsigned size) {
    NRF_SAADC->RESULT.PTR = (uint32_t)results;
    NRF_SAADC->RESULT.MAXCNT = size;
    NRF_SAADC->ENABLE = 1;
    NRF_SAADC->TASKS_START = 1;
    await(&NRF_SAADC->EVENTS_STARTED);
    trace("END", &NRF_SAADC->EVENTS_END);
    count(&NRF_SAADC->EVENTS_DONE);
    wait_until_us(1000);
    NRF_SAADC->TASKS_SAMPLE = 1;
}

static void report_results(void) {
    await(&NRF_SAADC->EVENTS_END);
    report_count();
    for (unsigned index = 0; index < NRF_SAADC->RESULT.AMOUNT; index++) {
        report("result", (uint16_t)results[index]);
    }
}

/* The argument is RESOLUTION. */
PROGRAM(scan) {
    NRF_SAADC->RESOLUTION = argument;
    set_channel(0, SAADC_CH_PSELP_PSELP_VDD, 0, GAIN(Gain1_6));
    set_channel(1, SAADC_CH_PSELP_PSELP_AnalogInput0, 0, GAIN(Gain1_4) | SAADC_CH_CONFIG_REFSEL_Msk);
    set_channel(3, SAADC_CH_PSELP_PSELP_AnalogInput0, 0, GAIN(Gain4));
    set_channel(4, SAADC_CH_PSELP_PSELP_AnalogInput0, SAADC_CH_PSELN_PSELN_VDD, SAADC_CH_CONFIG_MODE_Msk);
    set_channel(7, SAADC_CH_PSELP_PSELP_AnalogInput7, 0, SAADC_CH_CONFIG_RESP_VDD1_2);
    NRF_SAADC->CH[0].LIMIT = 10u << SAADC_CH_LIMIT_HIGH_Pos | 0x8000;
    NRF_SAADC->CH[4].LIMIT = 10u << SAADC_CH_LIMIT_HIGH_Pos;
    sample(5);
    report_results();
    for (unsigned channel = 0; channel < 8; channel += 4) {
        report("LIMITH", NRF_SAADC->EVENTS_CH[channel].LIMITH);
        report("LIMITL", NRF_SAADC->EVENTS_CH[channel].LIMITL);
    }
}

PROGRAM(oversample) {
    NRF_SAADC->OVERSAMPLE = SAADC_OVERSAMPLE_OVERSAMPLE_Over8x;
    set_channel(0, SAADC_CH_PSELP_PSELP_AnalogInput0, 0, SAADC_CH_CONFIG_BURST_Msk);
    sample(1);
    report_results();
}

PROGRAM(sample_every_20_us) {
    NRF_SAADC->SAMPLERATE = SAADC_SAMPLERATE_MODE_Msk | 320;
    set_channel(0, SAADC_CH_PSELP_PSELP_AnalogInput0, 0, 0);
    sample(8);
    wait_until_us(1075);
    NRF_SAADC->TASKS_STOP = 1;
    await(&NRF_SAADC->EVENTS_STOPPED);
    report_results();
}

PROGRAM(calibrate) {
    NRF_SAADC->ENABLE = 1;
    NRF_SAADC->TASKS_CALIBRATEOFFSET = 1;
    report("STATUS", NRF_SAADC->STATUS);
    await(&NRF_SAADC->EVENTS_CALIBRATEDONE);
    report("STATUS", NRF_SAADC->STATUS);
}

/* A period is 100 ticks of 1 us, and twice that if it counts up and down. */
static void open_pwm(void) {
    NRF_PWM3->PSEL.OUT[2] = PWM_PIN;
    NRF_PWM3->PRESCALER = PWM_PRESCALER_PRESCALER_DIV_16;
    NRF_PWM3->COUNTERTOP = 100;
    NRF_PWM3->ENABLE = 1;
    NRF_P0->PIN_CNF[PWM_PIN] = GPIO_PIN_CNF_DIR_Output;
}

static void set_sequence(unsigned number, unsigned first, unsigned size, unsigned repeats) {
    NRF_PWM3->SEQ[number].PTR = (uint32_t)&values[first];
    NRF_PWM3->SEQ[number].CNT = size;
    NRF_PWM3->SEQ[number].REFRESH = repeats;
}

static void play(unsigned number) {
    wait_until_us(1000);
    NRF_PWM3->TASKS_SEQSTART[number] = 1;
}

/* The argument's bits, from the lowest: MODE, the polarity, and two for DECODER. */
PROGRAM(time_edges) {
    static const uint8_t sizes[] = {1, 2, 4, 4}, places[] = {0, 1, 2, 2};
    unsigned load = argument >> 2;
    open_pwm();
    NRF_PWM3->MODE = argument & 1;
    NRF_PWM3->DECODER = load;
    values[places[load]] = 30 | (argument & 2 ? STARTS_HIGH : 0);
    values[3] = 80;
    set_sequence(0, 0, sizes[load], 0);
    play(0);
    wait_until_us(1005);
    NRF_GPIOTE->CONFIG[0] =
        GPIOTE_CONFIG_MODE_Event | PWM_PIN << GPIOTE_CONFIG_PSEL_Pos | GPIOTE_CONFIG_POLARITY_Msk;
    NRF_GPIOTE->EVENTS_IN[0] = 0;
    report("first", NRF_P0->IN >> PWM_PIN & 1);
    for (unsigned edge = 0; edge < 3; edge++) {
        await(&NRF_GPIOTE->EVENTS_IN[0]);
        report("edge", now_ticks());
    }
    NRF_PWM3->ENABLE = 0;
}

PROGRAM(loop_twice) {
    open_pwm();
    values[0] = 25 | STARTS_HIGH;
    values[1] = 50 | STARTS_HIGH;
    values[2] = 25;
    set_sequence(0, 0, 2, 1);
    set_sequence(1, 2, 1, 0);
    NRF_PWM3->SEQ[0].ENDDELAY = 3;
    NRF_PWM3->LOOP = 2;
    NRF_PWM3->SHORTS = PWM_SHORTS_LOOPSDONE_STOP_Msk;
    trace("SEQSTARTED0", &NRF_PWM3->EVENTS_SEQSTARTED[0]);
    trace("SEQEND0", &NRF_PWM3->EVENTS_SEQEND[0]);
    trace("LOOPSDONE", &NRF_PWM3->EVENTS_LOOPSDONE);
    trace("STOPPED", &NRF_PWM3->EVENTS_STOPPED);
    count(&NRF_PWM3->EVENTS_PWMPERIODEND);
    play(0);
    await(&NRF_PWM3->EVENTS_STOPPED);
    report_count();
}

/* As nrfx repeats one value for ever. */
PROGRAM(loop_for_ever) {
    open_pwm();
    set_sequence(0, 0, 1, 0);
    set_sequence(1, 0, 1, 0);
    NRF_PWM3->LOOP = 1;
    NRF_PWM3->SHORTS = PWM_SHORTS_LOOPSDONE_SEQSTART1_Msk;
    count(&NRF_PWM3->EVENTS_LOOPSDONE);
    values[0] = STARTS_HIGH;
    play(1);
    wait_until_us(1450);
    values[0] = 100 | STARTS_HIGH;
    while (!(NRF_P0->IN >> PWM_PIN & 1)) {
    }
    report("high", now_ticks());
    NRF_PWM3->TASKS_STOP = 1;
    await(&NRF_PWM3->EVENTS_STOPPED);
    report("IN", NRF_P0->IN >> PWM_PIN & 1);
    report_count();
}

PROGRAM(step_by_task) {
    open_pwm();
    NRF_PWM3->DECODER = PWM_DECODER_MODE_Msk;
    set_sequence(0, 0, 2, 0);
    trace("SEQEND0", &NRF_PWM3->EVENTS_SEQEND[0]);
    play(0);
    wait_until_us(1450);
    NRF_PWM3->TASKS_NEXTSTEP = 1;
    wait_until_us(2050);
    NRF_PWM3->EVENTS_PWMPERIODEND = 0;
    await(&NRF_PWM3->EVENTS_PWMPERIODEND);
    report("PERIODEND", now_ticks());
    NRF_PWM3->ENABLE = 0;
}
