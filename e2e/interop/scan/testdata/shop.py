"""A small Django site, and a day in its life. It connects by the PG variables."""

import os
import sys
from datetime import timedelta
from decimal import Decimal

import django
from django.conf import settings

CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages", "postgres"]
settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    USE_TZ=True,
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[f"django.contrib.{name}" for name in CONTRIB] + [__name__],
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}},
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
    STATIC_URL="/static/",
)
django.setup()
urlpatterns = []


def create_tables():
    from django.contrib.postgres.fields import ArrayField
    from django.core.management import call_command
    from django.db import connection, models

    class Product(models.Model):
        name = models.CharField(max_length=50, unique=True)
        price = models.DecimalField(max_digits=8, decimal_places=2)
        labels = ArrayField(models.TextField(), default=list)
        details = models.JSONField(default=dict)

        class Meta:
            db_table = "shop_product"

    class Sale(models.Model):
        product = models.ForeignKey(Product, models.CASCADE)
        buyer = models.ForeignKey("auth.User", models.CASCADE)
        quantity = models.IntegerField()
        made = models.DateTimeField(auto_now_add=True)

        class Meta:
            db_table = "shop_sale"

    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Product)
        editor.create_model(Sale)
        editor.execute("ALTER TABLE shop_sale ADD legacy_code text")
    return Product, Sale


def browse_the_admin():
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.test import Client
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    user = User.objects.create_superuser("ada", "hush@example.org", "hush")
    client = Client()
    client.post("/admin/login/", {"username": "ada", "password": "hush"})
    client.post("/admin/auth/group/add/", {"name": "staff", "permissions": [1, 2]})
    for page in ["", "auth/user/", "auth/user/?q=hush&is_staff__exact=1&o=2", "auth/user/1/change/", "auth/group/1/history/"]:
        if client.get("/admin/" + page).status_code != 200:
            sys.exit(f"the page {page} failed")
    client.post("/admin/auth/group/1/delete/", {"post": "yes"})
    client.post("/admin/logout/")
    return user


def trade(product, sale, user):
    from django.contrib.postgres.aggregates import ArrayAgg, StringAgg
    from django.contrib.postgres.search import SearchQuery, SearchRank, SearchVector
    from django.db import transaction
    from django.db.models import Avg, Case, Count, Exists, F, OuterRef, Q, Subquery, Sum, Value, When, Window
    from django.db.models import functions as fn
    from django.utils import timezone

    products, sales = product.objects, sale.objects
    made = products.bulk_create([product(name=f"hush {n}", price=n, labels=["a"], details={"k": n}) for n in range(1, 6)])
    sales.bulk_create([sale(product=p, buyer=user, quantity=2) for p in made])
    products.bulk_create(
        [product(name="hush 1", price=9)], update_conflicts=True, unique_fields=["name"], update_fields=["price"]
    )
    products.bulk_update(made, ["price", "labels", "details"])
    products.update_or_create(name="new", defaults={"price": 3})
    with transaction.atomic():
        products.select_for_update(skip_locked=True).filter(pk__in=[1, 2]).update(price=F("price") * Decimal("1.1"))
    own = sales.filter(product=OuterRef("pk"))
    for query in [
        products.filter(Q(name__icontains="hush") | Q(price__range=(1, 3)), name__regex="^h").order_by("-price")[1:3],
        products.filter(labels__contains=["a"], labels__overlap=["a", "b"], labels__len__gt=0, labels__0="a"),
        products.filter(details__k__gt=1, details__has_key="k", details__contains={"k": 2}).values("details__k"),
        products.filter(details__a__b__isnull=True, details__has_any_keys=["k"]).exclude(details__k="x"),
        products.filter(Exists(own)).annotate(last=Subquery(own.order_by("-made").values("made")[:1])),
        products.annotate(n=Count("sale", filter=Q(sale__quantity__gt=1))).filter(n__gte=1),
        products.annotate(label=fn.Concat("name", Value("!")), short=fn.Substr("name", 1, 2), r=fn.Round("price", 1)),
        products.annotate(band=Case(When(price__lt=2, then=1), default=2)).values("band").annotate(n=Count("id")),
        products.annotate(rank=SearchRank(SearchVector("name"), SearchQuery("hush"))).filter(rank__gt=0),
        products.values("name").union(products.values("name").filter(price=1)).order_by("name"),
        products.distinct("price").order_by("price").prefetch_related("sale_set"),
        sales.select_related("product", "buyer").filter(made__gte=timezone.now() - timedelta(days=1)),
        sales.filter(made__lt=fn.Now() + timedelta(hours=1), made__year=2026, made__week_day=2, made__date="2026-01-01"),
        sales.values(month=fn.TruncMonth("made")).annotate(total=Sum(F("quantity") * F("product__price"))).order_by("month"),
        sales.values(hour=fn.ExtractHour("made")).annotate(n=fn.Coalesce(Avg("quantity"), 0.0)),
        sales.annotate(before=Window(fn.Lag("quantity", 1, 0), partition_by="buyer", order_by="made")).filter(before=0),
        sales.values("buyer").annotate(ids=ArrayAgg("id"), names=StringAgg("product__name", ",")),
        sales.dates("made", "day"),
    ]:
        list(query)
    sales.aggregate(big=Sum(Case(When(quantity__gt=1, then=1), default=0)))
    for _ in range(20):
        list(products.iterator())
    products.filter(name="hush 5").delete()


trade(*create_tables(), browse_the_admin())
