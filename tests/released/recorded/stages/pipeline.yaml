version: 1
targets:
  shop:
    engine: toy
    project: .
    slices: {prices: [src/price.toy]}
stages:
  mutate: {uses: mutate, each: slice}
  report: {uses: report, needs: [mutate]}
  verify: {uses: verify, needs: [report], with: {min_score: 10}}
  badge:
    run: [python, tools/badge.py, "{{ output }}/summary.json"]
    needs: [report]
    inputs: ["{{ output }}/summary.json"]
    outputs: [badge.svg]
  floor: {uses: ./tools/floor.py, each: slice, needs: [mutate], with: {most: "{{ env.MOST | default(5) }}"}}
  plugged: {uses: floor}
  free: {uses: ./tools/free.py, with: {day: 2024-01-01, level: off, list: [1, 2.5, ~]}}
  whole: {uses: ./tools/tour.py, needs: [report], outputs: [seen/whole.json]}
  by-target:
    uses: ./tools/tour.py
    each: target
    needs: [report]
    outputs: ["seen/by-target-{{ target }}.json"]
    with: {count: 9, share: 60, title: "{{ target.engine }}", strict: true, names: [a, 1], table: {a: {b: off}}}
  by-slice:
    uses: ./tools/tour.py
    each: slice
    needs: [report]
    outputs: ["seen/by-slice-{{ slice }}.json"]
    with: {count: "{{ slice | length }}", title: "{{ target }}/{{ slice }}"}
