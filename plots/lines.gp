# Values that hold until the next point: series over time, and distributions. Columns: x y.
set multiplot
set key off
do for [n = 1:panels] {
    eval begin_panel
    eval scale_panel
    plot for [c = panel_first[n]:panel_last[n]] data index c - 1 using 1:2 \
        with steps linestyle curve_pen[c]
}

# The legend is a plot of its own, since gnuplot cuts it to the height of the plot that it is in.
unset border; unset tics; unset grid; unset label
set tmargin at screen down(top)
set key on
plot for [p = 1:pens] NaN with lines linestyle p title legend(p)
unset multiplot
