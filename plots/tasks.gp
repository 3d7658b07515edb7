# A box per task, in the band of its agent. Columns: its middle, its two edges within the band,
# its start and its finish.
n = 1
eval begin_panel
eval name_ticks('y')
set yrange [panel_high[n]:panel_low[n]]
set ytics scale 0
set grid xtics noytics
set style fill solid 0.85 noborder
plot for [c = 1:panel_last[n]] data index c - 1 using 1:2:5:6:3:4 \
         with boxxyerror linestyle curve_pen[c] notitle, \
     for [p = 1:pens] NaN with boxes linestyle p title legend(p)
