// A PicoRV32, its memory, a console and the classifier bnc_bus, for simulation.
// The bus is AXI4-Lite, or Wishbone if WISHBONE is defined.
//
//   0x0000_0000  memory, 64 KiB, filled from firmware.hex
//   0x1000_0000  console: each word that is written is printed
//   0x4000_0000  the classifier's registers
`timescale 1ns / 1ps

module soc;
  reg clock = 0, resetn = 0;
  always #5 clock = !clock;
  initial #100 resetn = 1;

  // The firmware ends with an ebreak, on which the processor raises trap.
  wire trap, irq;
  always @(posedge clock) if (trap) $finish;

  // The memory and the console answer each request in the next cycle.
  reg [7:0] memory [0:65535];
  initial $readmemh("firmware.hex", memory);
  wire request, is_write;
  wire [31:0] address, write_data;
  wire [3:0] lanes;
  wire at_classifier = address[30], at_console = address[28];
  reg [31:0] memory_data;
  reg memory_done = 0;
  integer lane;
  always @(posedge clock) begin
    memory_done <= 0;
    if (resetn && request && !at_classifier && !memory_done) begin
      memory_done <= 1;
      if (at_console) $display("console %0d", $signed(write_data));
      else for (lane = 0; lane < 4; lane = lane + 1) begin
        memory_data[8*lane +: 8] <= memory[address + lane];
        if (is_write && lanes[lane]) memory[address + lane] <= write_data[8*lane +: 8];
      end
    end
  end

`ifdef WISHBONE
  wire cyc, stb, ack;
  wire [31:0] read_data;
  assign request = cyc && stb;

  picorv32_wb #(.STACKADDR(32'h10000)) cpu (
    .wb_clk_i(clock), .wb_rst_i(!resetn), .trap(trap), .irq(32'b0),
    .wbm_cyc_o(cyc), .wbm_stb_o(stb), .wbm_we_o(is_write), .wbm_adr_o(address), .wbm_sel_o(lanes),
    .wbm_dat_o(write_data), .wbm_dat_i(ack ? read_data : memory_data), .wbm_ack_i(ack || memory_done));

  bnc_bus classifier (
    .wb_clk_i(clock), .wb_rst_i(!resetn), .irq(irq),
    .wb_cyc_i(cyc), .wb_stb_i(stb && at_classifier), .wb_we_i(is_write), .wb_adr_i(address[7:2]),
    .wb_sel_i(lanes), .wb_dat_i(write_data), .wb_dat_o(read_data), .wb_ack_o(ack));
`else
  // This processor makes one access at a time, and always takes its response at once.
  wire awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready;
  wire [31:0] awaddr, araddr, rdata;
  assign request = awvalid || arvalid, is_write = awvalid, address = awvalid ? awaddr : araddr;
  wire memory_ready = request && !at_classifier;

  picorv32_axi #(.STACKADDR(32'h10000)) cpu (
    .clk(clock), .resetn(resetn), .trap(trap), .irq(32'b0),
    .mem_axi_awaddr(awaddr), .mem_axi_awvalid(awvalid), .mem_axi_awready(awready || memory_ready),
    .mem_axi_wdata(write_data), .mem_axi_wstrb(lanes), .mem_axi_wvalid(wvalid),
    .mem_axi_wready(wready || memory_ready), .mem_axi_bvalid(bvalid || memory_done && bready),
    .mem_axi_bready(bready), .mem_axi_araddr(araddr), .mem_axi_arvalid(arvalid),
    .mem_axi_arready(arready || memory_ready), .mem_axi_rdata(rvalid ? rdata : memory_data),
    .mem_axi_rvalid(rvalid || memory_done && rready), .mem_axi_rready(rready));

  bnc_bus classifier (
    .aclk(clock), .aresetn(resetn), .irq(irq),
    .s_axi_awaddr(awaddr[7:0]), .s_axi_awvalid(awvalid && at_classifier), .s_axi_awready(awready),
    .s_axi_wdata(write_data), .s_axi_wstrb(lanes), .s_axi_wvalid(wvalid && at_classifier), .s_axi_wready(wready),
    .s_axi_bresp(), .s_axi_bvalid(bvalid), .s_axi_bready(bready),
    .s_axi_araddr(araddr[7:0]), .s_axi_arvalid(arvalid && at_classifier), .s_axi_arready(arready),
    .s_axi_rdata(rdata), .s_axi_rresp(), .s_axi_rvalid(rvalid), .s_axi_rready(rready));
`endif
endmodule
