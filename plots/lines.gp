# Values that hold until the next point: series over time, and distributions. Columns: x y.
set multiplot
do for [n = 1:panels] {
    eval begin_panel
    eval scale_panel
    plot for [c = panel_first[n]:panel_last[n]] data index c - 1 using 1:2 \
             with steps linestyle curve_pen[c] notitle, \
         for [p = 1:pens] NaN with lines linestyle p title legend(p)
}
unset multiplot
