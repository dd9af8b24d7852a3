// Plays beats.hex into bnc_video, and prints what passes on each side, with its cycle.
// A beat is {reset before it, TUSER, TLAST, TDATA}. GAPS and STALLS are the percentages of idle cycles.
module video_bench;
  parameter BEATS = 1, PIXEL_BITS = 8, RESULT_BITS = 8, GAPS = 0, STALLS = 0, IDLE_CYCLES = 300;
  reg [PIXEL_BITS + 2:0] beats[0:BEATS - 1];
  reg [PIXEL_BITS + 1:0] beat;
  reg aclk = 0, aresetn = 0, valid = 0, result_ready = 0;
  wire ready, result_valid, result_last;
  wire [RESULT_BITS - 1:0] result;
  integer cycle = 0, sent = 0, idle = 0, seed = 1;

  bnc_video `PARAMETERS dut (
    .aclk(aclk), .aresetn(aresetn),
    .s_axis_video_tdata(beat[PIXEL_BITS - 1:0]), .s_axis_video_tvalid(valid), .s_axis_video_tready(ready),
    .s_axis_video_tuser(beat[PIXEL_BITS + 1]), .s_axis_video_tlast(beat[PIXEL_BITS]),
    .m_axis_tdata(result), .m_axis_tvalid(result_valid), .m_axis_tready(result_ready), .m_axis_tlast(result_last)
  );

  initial $readmemh("beats.hex", beats);
  always #1 aclk = !aclk;

  always @(posedge aclk) begin
    cycle <= cycle + 1;
    aresetn <= 1;
    result_ready <= {$random(seed)} % 100 >= STALLS;
    if (aresetn && valid && ready !== 0) $display("pixel %0d %b", cycle, ready);
    if (aresetn && result_ready && result_valid !== 0) $display("result %0d %h %b", cycle, result, result_last);
    if (!valid || ready) begin
      valid <= 0;
      beat <= 'bx;
      if (sent == BEATS || beats[sent][PIXEL_BITS + 2]) begin
        idle <= idle + 1;  // the results so far come out
        if (idle == IDLE_CYCLES) begin
          if (sent == BEATS) $finish;
          {aresetn, idle, beats[sent][PIXEL_BITS + 2]} <= 0;
        end
      end else if (aresetn && {$random(seed)} % 100 >= GAPS) begin
        {valid, beat} <= {1'b1, beats[sent][PIXEL_BITS + 1:0]};
        sent <= sent + 1;
      end
    end
    if (cycle == 200 * BEATS + 2000) $finish;
  end
endmodule
