repo:
  namespace: riffle
  api: v2.0
