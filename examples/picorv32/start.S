/* The processor starts here, with its stack pointer set. */
    .section .init, "ax"
    .globl _start
_start:
    la t0, __bss_start
    la t1, _end
1:  sb zero, 0(t0)
    addi t0, t0, 1
    bltu t0, t1, 1b
    call main
    ebreak
