/* The MSP430F1611's addresses and bits, from its data sheet (SLAS368) and TI's MSP430x1xx family
 * guide (SLAU049). Assembly and the emulator include this too. */
#ifndef REGISTERS_H
#define REGISTERS_H

#define RAM_START 0x1100
#define RAM_END 0x3900
#define FLASH_START 0x4000
#define FLASH_SEGMENT_SIZE 512

#define VECTORS 0xffe0
#define USART1_RX_VECTOR 3
#define PORT1_VECTOR 4
#define TIMER_A0_VECTOR 6
#define RESET_VECTOR 15

/* In the status register. */
#define GIE 0x08
#define CPUOFF 0x10
#define LOW_POWER_MODE_3 0xd0 /* only the 32 kHz crystal runs */

/* Registers below this address are bytes, and those from it on are words. */
#define WORD_REGISTERS 0x100

#define IFG1 0x02
#define OFIFG 0x02
#define DCOCTL 0x56
#define BCSCTL1 0x57
#define RSEL_BITS 0x07
#define XT2OFF 0x80
#define BCSCTL2 0x58
#define MCLK_FROM_XT2 0x80
#define SMCLK_FROM_XT2 0x08

#define SVSCTL 0x55
#define SVSOP 0x02
#define SVSON 0x04
#define SVS_LEVEL_SHIFT 4

/* USART1 has the same two bits in each of these three. */
#define IE2 0x01
#define IFG2 0x03
#define ME2 0x05
#define USART1_RX 0x10
#define USART1_TX 0x20

#define P1IN 0x20
#define P1IFG 0x23
#define P1IE 0x25
#define P3SEL 0x1b
#define P4IN 0x1c
#define P4OUT 0x1d
#define P4DIR 0x1e
#define P5OUT 0x31
#define P5DIR 0x32

/* USART0, as the master of an SPI bus. It has the same bit in ME1 and IFG1. */
#define ME1 0x04
#define USART0_RX 0x40
#define USART0_PINS 0x0e
#define U0CTL 0x70
#define SPI_MASTER 0x06
#define U0TCTL 0x71
#define SPI_MODE_0 0x82 /* with three pins */
#define U0MCTL 0x73
#define U0BR0 0x74
#define U0BR1 0x75
#define U0RXBUF 0x76
#define U0TXBUF 0x77

#define USART1_PINS 0xc0
#define U1CTL 0x78
#define SWRST 0x01
#define EIGHT_BITS 0x10
#define U1TCTL 0x79
#define USART_FROM_SMCLK 0x20
#define U1MCTL 0x7b
#define U1BR0 0x7c
#define U1BR1 0x7d
#define U1RXBUF 0x7e
#define U1TXBUF 0x7f

#define WDTCTL 0x120
#define WDTPW 0x5a00
#define WDTHOLD 0x80

#define FCTL1 0x128
#define ERASE 0x02
#define WRT 0x40
#define FCTL2 0x12a
#define FLASH_FROM_MCLK 0x40
#define FCTL3 0x12c
#define LOCK 0x10
#define FWKEY 0xa500

#define MPY 0x130
#define MPYS 0x132
#define MAC 0x134
#define MACS 0x136
#define OP2 0x138
#define RESLO 0x13a
#define RESHI 0x13c
#define SUMEXT 0x13e

#define TACTL 0x160
#define TIMER_FROM_ACLK 0x100
#define TIMER_FROM_SMCLK 0x200
#define DIVIDED_BY_8 0xc0
#define COUNT_UP 0x10
#define COUNT_ON 0x20
#define TACCTL0 0x162
#define CCIFG 0x01
#define CCIE 0x10
#define TAR 0x170
#define TACCR0 0x172
#define TBCTL 0x180
#define TBR 0x190

#define ADC12CTL0 0x1a0
#define ADC12SC 0x01
#define ENC 0x02
#define ADC12ON 0x10
#define REFON 0x20
#define LONG_SAMPLING 0x400 /* 64 cycles */
#define ADC12CTL1 0x1a2
#define SHP 0x200
#define ADC12IFG 0x1a4
#define ADC12MEM0 0x140
#define ADC12MCTL0 0x80
#define AGAINST_REFERENCE 0x10
#define HALF_OF_SUPPLY 11

#endif
