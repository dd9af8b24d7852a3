// A board's UART on standard input and output, as numbers in hex, one a line.
// In: a byte to send, or 100 to wait until the board has had its say. Out: each byte heard, and that 100.
module bench;
  parameter DIVISOR = 4, QUIET_CYCLES = 200;
  localparam SETTLE = 'h100, STDIN = 32'h8000_0000;

  reg clk = 0, rx = 1;
  wire tx;
  always #1 clk = !clk;
  top top(.clk(clk), .rst(1'b0), .rx(rx), .tx(tx));

  integer command, sent, quiet;
  initial begin
    repeat (4) @(negedge clk);
    while ($fscanf(STDIN, "%h", command) == 1)
      if (command == SETTLE) begin
        for (quiet = 0; quiet < QUIET_CYCLES; quiet = tx === 0 ? 0 : quiet + 1) @(negedge clk);
        $display("%0h", SETTLE);
        $fflush;
      end else
        for (sent = 0; sent < 10; sent = sent + 1) begin
          rx = {1'b1, command[7:0], 1'b0} >> sent;
          repeat (DIVISOR) @(negedge clk);
        end
    $finish;
  end

  reg [8:0] heard;
  always @(negedge tx) begin
    repeat (DIVISOR / 2) @(negedge clk);
    repeat (9) begin
      repeat (DIVISOR) @(negedge clk);
      heard = {tx, heard[8:1]};
    end
    $display("%h", heard[8] ? heard[7:0] : 8'hxx);
  end
endmodule
