# The sample crawl: its files, and the responses in each.
#
# page    a file in pages/
# layout  the boilerplate around it, from layouts/
# edits   words replaced in the page, to make a near copy
# fate    what the default recipe is meant to do: keep it, mask and keep it, or reject it at a stage
#         (of two copies, dedup may remove either)

sample-00000.warc.gz:
  - {url: "https://coast.example/two-tides-a-day", page: tides.html, layout: en, fate: kept}
  - {url: "https://kitchen.example/how-bread-rises", page: bread.html, layout: en, fate: kept}
  - {url: "https://code.example/binary-search", page: binary-search.html, layout: en, fate: kept}
  - {url: "https://chaye.example/news/101.html", page: tea.html, layout: zh, fate: kept}
  - {url: "https://qiaoliang.example/news/102.html", page: arch-bridges.html, layout: zh, fate: kept}
  - {url: "https://watches.example/cheap-watches", page: cheap-watches.html, layout: en, fate: filter}
  - {url: "https://banjia.example/fujin.html", page: movers.html, layout: zh, fate: filter}
  - {url: "https://coast.example/lost", page: not-found.html, layout: en, status: 404, fate: extract}

sample-00001.warc.gz:
  - {url: "https://cycling.example/punctures", page: bicycle.html, layout: en, fate: kept}
  - {url: "https://garden.example/compost", page: compost.html, layout: en, fate: kept}
  - url: http://lifa.example/news/103.html
    page: solar-terms.html
    layout: zh
    charset: gbk
    fate: kept
  - url: https://hall.example/repair-cafe?from=reader%40example.com
    page: repair-cafe.html
    layout: en
    fate: masked
  - {url: "https://tushu.example/notice/7.html", page: library.html, layout: zh, fate: masked}
  - {url: "https://plumbers.example/near-you", page: plumbers.html, layout: en, fate: filter}
  - {url: "https://jipiao.example/tejia.html", page: cheap-flights.html, layout: zh, fate: filter}
  - {url: "https://garden.example/shop", page: coming-soon.html, layout: en, fate: filter}
  - {url: "https://coast.example/static/site.css", page: site.css, type: text/css, fate: extract}

sample-00002.warc.gz:
  - {url: "https://sky.example/rainbows", page: rainbows.html, layout: en, fate: kept}
  - {url: "https://caipu.example/news/104.html", page: tomato-eggs.html, layout: zh, fate: kept}
  - {url: "https://chaye.example/topics/", page: under-repair.html, layout: zh, fate: filter}
  - {url: "https://mirror.example/two-tides-a-day", page: tides.html, layout: en, fate: dedup}
  - {url: "https://zhuanzai.example/a/1.html", page: tea.html, layout: zh, fate: dedup}
  - url: https://mirror.example/how-bread-rises
    page: bread.html
    layout: en
    edits: {A plain loaf: A loaf, steam escapes: steam leaves}
    fate: dedup
  - url: https://zhuanzai.example/a/2.html
    page: arch-bridges.html
    layout: zh
    edits: {十分稳固: 很稳固, 随处可见: 常见}
    fate: dedup
