apiVersion: 1
providers:
  - name: headwater
    type: file
    options:
      path: /etc/grafana/dashboards
